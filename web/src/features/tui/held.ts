import { SvelteMap } from 'svelte/reactivity';
import type { Computer } from '../computers/computer.svelte';
import type { Tui } from './tui.svelte';

/** The terminal interfaces that this page holds. One can't be attached again, so it outlives its screen. */
export const heldTuis = new SvelteMap<string, Tui>();

/** A session's key among them. */
export const tuiKey = ({ saved }: Computer, session: string) => `${saved.id} ${session}`;
