<script lang="ts">
  import { BookOpen, Laptop, LogOut, Plus } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { computers } from '../computers/computers.svelte';
  import GatewaySettings from '../gateway/GatewaySettings.svelte';
  import NotificationSettings from '../notifications/NotificationSettings.svelte';
  import EngineList from '../sessions/EngineList.svelte';
  import Devices from './Devices.svelte';
  import { preferences } from './preferences.svelte';
  import RelaySettings from './RelaySettings.svelte';

  const computer = useComputer();
  const version = $derived(computer.connection.hello?.version);
  let forgetting = $state(false);
</script>

<TopBar title={t.settings} back={computer.link('home')} />
<div class="scroll">
  <div class="measure page">
    {#if computer.isLocal}
      <Devices />
      <RelaySettings />
    {:else if computer.connection.hello}
      <NotificationSettings />
    {/if}
    <Section title={t.appearance}>
      <div class="card">
        <Row title={t.theme}>
          {#snippet action()}<div class="choice">
              <Segmented
                label={t.theme}
                options={[
                  ['system', t.automatic],
                  ['light', t.light],
                  ['dark', t.dark],
                ]}
                value={preferences.theme}
                onchange={(theme) => attempt(() => preferences.change({ theme }))}
              />
            </div>{/snippet}
        </Row>
        <Row title={t.language}>
          {#snippet action()}<div class="choice">
              <Segmented
                label={t.language}
                options={[
                  ['system', t.automatic],
                  ['en', 'English'],
                  ['zh', '中文'],
                ]}
                value={preferences.language}
                onchange={(language) => attempt(() => preferences.change({ language }))}
              />
            </div>{/snippet}
        </Row>
        <Row title={t.spokenTerminal}>
          {#snippet action()}
            <Switch
              label={t.spokenTerminal}
              bind:checked={
                () => preferences.spokenTerminal, (spokenTerminal) => preferences.change({ spokenTerminal })
              }
            />
          {/snippet}
        </Row>
      </div>
      {#if !isSecureContext}<Notice>{t.plainHttp}</Notice>{/if}
    </Section>
    {#if computer.engines.startable.length}<EngineList />{/if}
    <Section title={t.computer}>
      <div class="card">
        <Row icon={Laptop} title={computer.name} detail={computer.whereabouts}>
          {#if version}<span class="note">{version}</span>{/if}
        </Row>
        {#if computer.isLocal}<Row icon={BookOpen} title={t.skills} href={computer.link('skills')} />{/if}
        <Row icon={Plus} title={t.addComputer} href={computer.link('pair')} />
        <Row icon={LogOut} title={t.forgetComputer} danger onclick={() => (forgetting = true)} />
      </div>
    </Section>
    <GatewaySettings />
  </div>
</div>

{#if forgetting}
  <Confirm
    title={t.forgetComputer}
    text={t.forgetText}
    action={t.forget}
    onconfirm={() => computers.forget(computer)}
    onclose={() => (forgetting = false)}
  />
{/if}

<style>
  .choice {
    width: 248px;
    padding-block: 6px;
  }
</style>
