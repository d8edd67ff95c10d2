// The face that is drawn for an agent with no icon, on a square of 24.

/** White can be seen on each. */
export const COLORS = ['#2f8f74', '#2b8aa8', '#4a76d0', '#7c66cf', '#b558a8', '#d2596b', '#cf7030', '#7f8f2c'];

const EYES = [
  'M8.5 9.5v1.5M15.5 9.5v1.5',
  'M8 8.5v3M16 8.5v3',
  'M6.5 11q1.75-2.5 3.5 0M14 11q1.75-2.5 3.5 0',
  'M8.5 9.25v2M14.25 10.5h3',
  'M6.75 10h3M14.25 10h3',
  'M6 8.5h4v3H6zM14 8.5h4v3h-4zM10 9.5h4',
];
const MOUTHS = [
  'M8.5 15q3.5 3 7 0',
  'M10 16h4',
  'M10.5 15.5q1.5 1.5 3 0',
  'M10 16.3q3.5 1 5.5-1.5',
  'M9 15h6a3 2.6 0 0 1-6 0',
];

/** FNV-1a. */
const hash = (text: string) =>
  [...text].reduce((sum, letter) => Math.imul(sum ^ letter.charCodeAt(0), 0x01000193), 0x811c9dc5) >>> 8;

/** The same seed gives the same face in every browser. */
export function faceOf(seed: string) {
  const pick = (part: string, choices: string[]) => choices[hash(part + seed) % choices.length] ?? '';
  return { color: pick('color', COLORS), path: pick('eyes', EYES) + pick('mouth', MOUTHS) };
}

/** Black or white, whichever shows on a colour. */
export function inkOn(color: string) {
  const [red = 0, green = 0, blue = 0] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return red * 0.299 + green * 0.587 + blue * 0.114 > 165 ? '#1e201e' : '#ffffff';
}
