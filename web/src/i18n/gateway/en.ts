export const en = {
  gateway: 'JuCode gateway',
  throughIt: 'Paid in points from your JuCode account',
  ownLogin: (engine: string) => `Off: it uses ${engine}’s own login`,
  afterTurn: 'It switches when this turn ends.',
  gatewayModel: 'Model on the gateway',
  keepModel: 'Keep the current model',
  signedIn: 'Signed in',
  signedInDetail: 'Claude Code and Codex sessions can run through it',
  signedOut: 'Not signed in',
  signedOutDetail: 'To sign in, run `jucode login` on the computer. Everything else works without it.',
  models: 'Models',
  rate: (multiplier: number) => `× ${multiplier}`,
};
