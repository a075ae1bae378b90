export const MEDIA_TYPES = {
  table: "text/plain",
  json: "application/json",
  junit: "application/xml",
  gradescope: "application/json",
  github: "text/plain",
  csv: "text/csv",
  html: "text/html",
} as const;

export type Format = keyof typeof MEDIA_TYPES;
export const FORMATS = Object.keys(MEDIA_TYPES) as [Format, ...Format[]];
