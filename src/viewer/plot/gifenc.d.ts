/** The part of gifenc that is used here. The package ships no types. */
declare module 'gifenc' {
  type Palette = number[][];
  const gifenc: {
    quantize(rgba: Uint8Array, colors: number): Palette;
    applyPalette(rgba: Uint8Array, palette: Palette): Uint8Array;
    GIFEncoder(): {
      /** The delay is in milliseconds. */
      writeFrame(
        indices: Uint8Array,
        width: number,
        height: number,
        options: { palette: Palette; delay: number },
      ): void;
      finish(): void;
      bytesView(): Uint8Array;
    };
  };
  export default gifenc;
}
