<!-- @component A screen with changes, files, terminals or a notebook beside it, or over it where there is no room. -->
<script lang="ts">
  import { ChevronLeft, ShieldQuestionMark, X } from 'lucide';
  import type { Component, Snippet } from 'svelte';
  import { go, route, type Panel } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { roomy } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Segmented from '../../ui/Segmented.svelte';

  interface Props {
    cwd?: string;
    panels: readonly Panel[];
    link(panel?: Panel): string;
    /** Whether the screen has a card, which a panel that covers it must not hide. */
    waiting?: boolean;
    children: Snippet;
  }

  const VIEWS: Record<Panel, () => Promise<{ default: Component<{ cwd: string }> | Component }>> = {
    changes: () => import('./Changes.svelte'),
    files: () => import('./Files.svelte'),
    terminal: () => import('../terminal/Terminals.svelte'),
    notebook: () => import('../notebook/NotebookPanel.svelte'),
  };

  const { cwd, panels, link, waiting, children }: Props = $props();
  const panel = $derived(cwd ? panels.find((panel) => panel === route.params.panel) : undefined);
  const covers = $derived(Boolean(panel) && !roomy.current);
</script>

<div class="split">
  <div class="column" inert={covers}>{@render children()}</div>
  {#if panel && cwd}
    <section class={['column', { covers }]} aria-label={t.panels[panel]}>
      <div class="row bar">
        {#if covers}
          <Button icon={ChevronLeft} label={t.back} href={link()} />
          <h1 class="unseen">{t.panels[panel]}</h1>
        {/if}
        <div class="grow tabs">
          <Segmented
            label={t.project}
            options={panels.map((panel): [Panel, string] => [panel, t.panels[panel]])}
            value={panel}
            onchange={(panel) => go(link(panel), { replace: true })}
          />
        </div>
        {#if !covers}<Button icon={X} label={t.close} href={link()} />{/if}
      </div>
      {#if covers && waiting}
        <a class="row waiting" href={link()}><Icon icon={ShieldQuestionMark} size={16} />{t.backToCard}</a>
      {/if}
      {#key panel}
        <Lazy load={VIEWS[panel]}>
          {#snippet children({ default: View })}<View {cwd} />{/snippet}
        </Lazy>
      {/key}
    </section>
  {/if}
</div>

<style>
  .split {
    position: relative;
    display: flex;
    flex: 1;
    min-height: 0;
  }
  [inert] {
    visibility: hidden;
  }
  section {
    flex: 0 0 46%;
    border-left: 1px solid var(--line);
    background: var(--page);
  }
  .covers {
    position: absolute;
    inset: 0;
    border: 0;
  }
  .bar {
    flex: none;
    justify-content: space-between;
    height: var(--bar);
    padding-inline: 12px;
    border-bottom: 1px solid var(--line);
  }
  .covers .bar {
    justify-content: start;
    gap: 2px;
    padding-inline: 4px 8px;
  }
  .waiting {
    flex: none;
    height: var(--tap);
    padding-inline: var(--gutter);
    background: var(--warn-soft);
    color: var(--warn);
    font-size: var(--text-s);
    font-weight: 550;
    outline-offset: -2px;
  }
  .tabs {
    max-width: 400px;
  }
</style>
