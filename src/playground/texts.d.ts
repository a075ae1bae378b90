// The bundler gives these files as text.

declare module "*.bgn" {
  const text: string;
  export default text;
}
