export type * from '../../crates/protocol/generated/protocol';
