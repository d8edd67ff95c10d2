<!-- @component The part of a session's menu that other features fill. It is fetched when the menu opens. -->
<script lang="ts">
  import type { SessionRow } from '../../protocol';
  import SessionGateway from '../gateway/SessionGateway.svelte';
  import InSessionMenu from '../requirements/InSessionMenu.svelte';

  const { row, onclose }: { row: SessionRow; onclose(): void } = $props();
</script>

<SessionGateway {row} />
<InSessionMenu session={row.session} {onclose} />
