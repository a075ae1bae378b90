export const ROLES = ["submitter", "admin"] as const;
export type Role = (typeof ROLES)[number];
