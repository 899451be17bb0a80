declare const BERTH_VERSION: string | undefined;

/** The build fills this in from package.json. */
export const VERSION: string = typeof BERTH_VERSION === 'string' ? BERTH_VERSION : '0.0.0';
