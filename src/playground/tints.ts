/** How many `.tint-N` classes styles/theme.css has. */
export const TINTS = 6;
