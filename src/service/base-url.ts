/** In a file of its own, so that the bundle with the SDK takes in none of the core. */
export const DEFAULT_BASE_URL = 'https://api.anthropic.com';
