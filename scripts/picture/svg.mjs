const CELL = { width: 8.4, height: 18 };
const MARGIN = 14;
const [PAPER, INK, FAINT] = ['#16191f', '#d5dae2', '#858d9a'];
const COLOURS = { 31: '#f47067', 32: '#6bc46d', 33: '#e3b341', 35: '#dc8cf0', 36: '#56c8d8' };

function restyle(style, code) {
  if (code === 0) return {};
  if (code === 39 || code in COLOURS) return { ...style, colour: COLOURS[code] };
  return { ...style, ...{ 1: { bold: true }, 2: { faint: true }, 7: { inverse: true } }[code] };
}

function drawRun(text, column, row, { colour, bold, faint, inverse }) {
  const round = (cells) => Number((cells * CELL.width).toFixed(1));
  const top = row * CELL.height;
  const bar = `<rect x="${round(column)}" y="${top}" width="${round(text.length)}" height="${CELL.height}" fill="${INK}"/>`;
  const fill = inverse ? PAPER : (colour ?? (faint ? FAINT : INK));
  // Each word has its own place and length, so that the columns hold in any monospaced font.
  const words = [...text.matchAll(/\S+/g)].map(({ 0: word, index }) => {
    const place = `x="${round(column + index)}" y="${top + 13}" textLength="${round(word.length)}"`;
    const safe = word.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
    return `<text ${place} fill="${fill}"${bold ? ' font-weight="bold"' : ''}>${safe}</text>`;
  });
  return (inverse ? bar : '') + words.join('');
}

/** Draws what `tmux capture-pane -e` printed. */
export function toSvg(capture, columns, title) {
  let style = {};
  const lines = capture.split('\n').map((line, row) => {
    let column = 0;
    const runs = line.split('\x1b').map((piece) => {
      const [sequence = '', codes] = /^\[([\d;]*)m/.exec(piece) ?? [];
      for (const code of codes?.split(';') ?? []) style = restyle(style, Number(code));
      const text = piece.slice(sequence.length);
      column += text.length;
      return text && drawRun(text, column - text.length, row, style);
    });
    return runs.join('');
  });
  const [width, height] = [Math.round(columns * CELL.width), lines.length * CELL.height].map((one) => one + 2 * MARGIN);
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<title>${title}</title>
<rect width="100%" height="100%" rx="8" fill="${PAPER}"/>
<g transform="translate(${MARGIN} ${MARGIN})" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
${lines.filter(Boolean).join('\n')}
</g>
</svg>`;
}
