import type { en } from './en';

export const zh: typeof en = {
  installFor: '安装到',
  search: '搜索技能',
  sources: { jucode: 'JuCode 市场', anthropic: 'Anthropic' },
  installsInto: (folder) => `技能会安装到 ${folder}，新会话可以直接使用。`,
  install: '安装',
  reinstall: '重新安装',
  installed: '已安装',
  installedIn: (name, folder) => `${name} 已安装到 ${folder}`,
  recommended: '推荐',
  restricted: '受限',
  notRedistributable: '它的许可证不允许 JuCode 安装它。',
  caution: '技能是之后的会话会执行的指令和脚本。请只安装你信任的技能。',
  replaces: '这会替换已安装的副本，包括你对它做过的修改。',
  source: '来源',
  license: '许可证',
  homepage: '主页',
  none: '没有匹配的技能',
  onlyLocal: '请在电脑上安装技能',
  onlyLocalText: '技能是之后的会话会执行的脚本，因此配对设备不能添加。请在电脑上运行“jucode open”。',
};
