<!-- @component Asks for one line. What `onsave` throws is shown beside it, and the line stays. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { t } from '../../../i18n/index.svelte';
  import { causeOf } from '../../../lib/format';
  import Button from '../../../ui/Button.svelte';
  import Field from '../../../ui/Field.svelte';
  import Notice from '../../../ui/Notice.svelte';
  import Sheet from '../../../ui/Sheet.svelte';

  interface Props {
    title: string;
    label: string;
    hint?: string;
    placeholder?: string;
    inputmode?: 'numeric' | 'decimal';
    value: string;
    action?: string;
    onsave(value: string): unknown;
    onclose(): void;
  }

  const { title, label, hint, placeholder, inputmode, value, action, onsave, onclose }: Props = $props();
  let typed = $state(untrack(() => value));
  let fault = $state<string>();

  async function save(event: SubmitEvent) {
    event.preventDefault();
    try {
      await onsave(typed.trim());
      onclose();
    } catch (error) {
      fault = causeOf(error);
    }
  }
</script>

<Sheet {title} {onclose}>
  <form class="stack" onsubmit={save}>
    <Field {label} {hint}>
      {#snippet children(field)}<input {...field} data-focus {inputmode} {placeholder} bind:value={typed} />{/snippet}
    </Field>
    {#if fault}<Notice tone="danger">{fault}</Notice>{/if}
    <Button kind="primary" type="submit">{action ?? t.save}</Button>
  </form>
</Sheet>
