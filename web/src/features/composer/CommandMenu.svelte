<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import type { CommandInfo } from '../../protocol';

  const { commands, text, onpick }: { commands: CommandInfo[]; text: string; onpick(text: string): void } = $props();
  const typed = $derived(/^\/\S*$/.test(text) ? text.toLowerCase() : undefined);
  const slashed = (command: string) => command.replace(/^\/?/, '/');
  let matches = $derived(typed ? commands.filter(({ command }) => slashed(command).startsWith(typed)) : []);
  let active = $derived(matches[0]);

  const pick = ({ command }: CommandInfo) => onpick(`${slashed(command)} `);

  /** Acts on a key that was pressed in the message box, and tells whether it was the menu's. */
  export function handleKey({ key }: KeyboardEvent): boolean {
    if (!active) return false;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step) active = matches.at((matches.indexOf(active) + step) % matches.length);
    else if (key === 'Escape') matches = [];
    else if (key === 'Tab' || (key === 'Enter' && slashed(active.command) !== typed)) pick(active);
    else return false;
    return true;
  }
</script>

{#if matches.length}
  <div class="card" role="group" aria-label={t.commands}>
    {#each matches as match (match)}
      <button
        class={['row', { active: match === active }]}
        onclick={() => pick(match)}
        {@attach (button) => void (match === active && button.scrollIntoView({ block: 'nearest' }))}
      >
        <code>{slashed(match.command)}</code>
        <span class="note clip">{match.description || match.args}</span>
      </button>
    {/each}
  </div>
{/if}
<p class="unseen" role="status">{active ? `${slashed(active.command)} ${active.description}` : ''}</p>

<style>
  .card {
    position: absolute;
    inset: auto 10px calc(100% + 6px);
    max-height: calc(var(--view-height) * 0.4);
    padding: 4px;
    overflow-y: auto;
    box-shadow: var(--shadow);
  }
  button {
    gap: 12px;
    width: 100%;
    height: var(--tap);
    padding: 0 10px;
    border-radius: var(--radius-s);
  }
  .active {
    background: var(--hover);
  }
  code {
    flex: none;
    font-weight: 600;
  }
</style>
