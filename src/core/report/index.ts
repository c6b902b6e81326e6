export * from './claude-code-usage';
export * from './ledger';
export * from './summary';
