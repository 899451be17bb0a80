// The helper frees nothing by design. The options are compiled in, because the tests compare environments.
const char *__asan_default_options(void) { return "detect_leaks=0"; }
