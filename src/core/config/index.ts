export { CONFIG_FILE_NAME, type Config, configSchema, parseConfig, withSetting } from './config';
export * from './probe-file';
export { SettingsError } from './versioned-file';
