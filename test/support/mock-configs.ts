/** What makes each real agent talk to the mock model and to nothing else. Paths start at the home. */
export interface Offline {
  env: Record<string, string>;
  files: Record<string, string>;
  headless: (prompt: string) => string[];
}

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

export const OFFLINE = {
  claude: (url: string): Offline => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    },
    files: {},
    headless: (prompt) => ['claude', '-p', prompt, '--allowedTools', 'Bash'],
  }),
  codex: (url: string): Offline => ({
    env: { MOCK_KEY: 'dummy' },
    files: {
      '.codex/config.toml': `model = "mock"
model_provider = "mock"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.daemon_updates = false
features.api_key_model_discovery = false
features.remote_plugin = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`,
    },
    headless: (prompt) => ['codex', 'exec', '--skip-git-repo-check', prompt],
  }),
  opencode: (url: string): Offline => ({
    env: {
      MOCK_KEY: 'dummy',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_CLAUDE_CODE: '1',
      npm_config_offline: 'true',
    },
    files: {
      '.config/opencode/opencode.json': json({
        $schema: 'https://opencode.ai/config.json',
        model: 'mock/mock',
        autoupdate: false,
        share: 'disabled',
        enabled_providers: ['mock'],
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: '{env:MOCK_KEY}' },
            models: { mock: { tool_call: true } },
          },
        },
      }),
    },
    headless: (prompt) => ['opencode', 'run', prompt],
  }),
  pi: (url: string): Offline => ({
    env: { MOCK_KEY: 'dummy', PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
    files: {
      '.pi/agent/models.json': json({
        providers: {
          mock: { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: '$MOCK_KEY', models: [{ id: 'mock' }] },
        },
      }),
    },
    headless: (prompt) => ['pi', '--provider', 'mock', '--model', 'mock', '-p', prompt],
  }),
  gemini: (url: string): Offline => ({
    env: { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    files: {
      '.gemini/settings.json': json({
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      }),
    },
    headless: (prompt) => ['gemini', '--model', 'gemini-2.5-flash', '--yolo', '-p', prompt],
  }),
  copilot: (url: string): Offline => ({
    env: {
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: 'dummy',
      COPILOT_MODEL: 'mock',
    },
    files: {},
    headless: (prompt) => [
      'copilot',
      '--allow-all-tools',
      '--allow-all-paths',
      '--deny-tool=shell(touch)',
      '-p',
      prompt,
    ],
  }),
  qwen: (url: string): Offline => ({
    env: { OPENAI_API_KEY: 'dummy', OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: 'mock' },
    files: {
      '.qwen/settings.json': json({
        // Qwen Code would add this to the file itself.
        $version: 4,
        security: { auth: { selectedType: 'openai' } },
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
      }),
    },
    headless: (prompt) => ['qwen', '--yolo', '-p', prompt],
  }),
};
