import type { TreeNode } from '../../protocol';

/** A node as a line of a list. */
export interface Line extends TreeNode {
  /** How many side branches deep it lies. */
  depth: number;
  /** Whether a side branch starts with it. */
  turnsOff: boolean;
  /** Whether it is part of the conversation as it stands. */
  current: boolean;
}

/** The tree as a list. The current branch runs straight down, and each other is indented where it turns off. */
export function linesOf(nodes: TreeNode[]): Line[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const children = new Map<string | null, TreeNode[]>();
  for (const node of nodes) children.set(node.parent_id, [...(children.get(node.parent_id) ?? []), node]);
  const current = new Set<TreeNode>();
  for (let node = nodes.find(({ active }) => active); node; node = byId.get(node.parent_id ?? '')) current.add(node);

  // With a stack, since a conversation can be thousands of messages deep.
  const [lines, ahead] = [[] as Line[], [] as Line[]];
  const descend = (id: string | null, depth: number) => {
    const below = children.get(id) ?? [];
    const straight = below.find((node) => current.has(node)) ?? below.at(-1);
    if (straight) ahead.push({ ...straight, depth, turnsOff: false, current: current.has(straight) });
    for (const node of below.toReversed()) {
      if (node !== straight) ahead.push({ ...node, depth: depth + 1, turnsOff: true, current: false });
    }
  };
  descend(null, 0);
  for (let line; (line = ahead.pop()); descend(line.id, line.depth)) lines.push(line);
  return lines;
}
