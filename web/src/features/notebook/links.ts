import type { Screens } from '../../app/router.svelte';
import { useComputer } from '../computers/computer.svelte';
import { useConversation } from '../conversation/conversation.svelte';

/** Gives links to the cells and artifacts of the conversation on screen. */
export function useNotebookLink() {
  const [computer, { id }] = [useComputer(), useConversation()];
  return (place: Pick<Screens['session'], 'cell' | 'artifact'>) =>
    computer.link('session', { id, panel: 'notebook', ...place });
}
