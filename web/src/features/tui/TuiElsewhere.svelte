<!-- @component Stands in for the message box while another client has the conversation in its terminal. -->
<script lang="ts">
  import { SquareTerminal } from 'lucide';
  import { te } from '../../i18n/engine';
  import Row from '../../ui/Row.svelte';
</script>

<div class="measure" role="status">
  <div class="card">
    <Row icon={SquareTerminal} title={te.elsewhereInTerminal} detail={te.elsewhereInTerminalText} />
  </div>
</div>

<style>
  .measure {
    flex: none;
    padding: 0 10px max(16px, var(--safe-bottom));
  }
</style>
