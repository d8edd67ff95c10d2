import type { en } from './en';

export const zh: typeof en = {
  gateway: 'JuCode 网关',
  throughIt: '使用你的 JuCode 账号积分',
  ownLogin: (engine) => `已关闭：使用 ${engine} 自己的账号`,
  afterTurn: '当前回合结束后切换。',
  gatewayModel: '网关上的模型',
  keepModel: '保持当前模型',
  group: '计费分组',
  usualGroup: '默认',
  usualGroupDetail: '所选分组不含当前模型时，也使用默认分组',
  signedIn: '已登录',
  signedInDetail: 'Claude Code 和 Codex 会话可以通过它运行',
  signedOut: '未登录',
  signedOutDetail: '要登录，请在电脑上运行 `jucode login`。其他功能无需登录。',
  models: '模型',
  rate: (multiplier) => `× ${multiplier}`,
};
