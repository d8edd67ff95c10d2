<script lang="ts">
  import { ta } from '../../../i18n/agents';
  import type { CommandRule, RuleAction } from '../../../protocol';
  import ChoiceList from './ChoiceList.svelte';

  const { rules, onchange }: { rules: CommandRule[]; onchange(all: CommandRule[]): Promise<boolean> } = $props();
</script>

<ChoiceList
  title={ta.commandRules}
  hint={ta.commandRulesHint}
  adding={ta.addRule}
  items={rules.map(({ prefix, action }): [string, RuleAction] => [prefix, action])}
  choices={[
    ['ask', ta.ruleActions.ask],
    ['allow', ta.ruleActions.allow],
    ['forbid', ta.ruleActions.forbid],
  ]}
  tidy={(prefix) => prefix}
  onchange={(items) => onchange(items.map(([prefix, action]) => ({ prefix, action })))}
/>
