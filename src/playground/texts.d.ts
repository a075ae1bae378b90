// The bundler gives these files as text.

declare module "*.bgn" {
  const text: string;
  export default text;
}

declare module "*.mc" {
  const text: string;
  export default text;
}
