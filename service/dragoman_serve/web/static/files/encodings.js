// The encodings that a text file is likely to have, by the names that the service knows.

export const ENCODINGS = [
  ["", "Detect (usual)"],
  ["utf-8", "Unicode (UTF-8)"],
  ["windows-1252", "Western European"],
  ["windows-1250", "Central European"],
  ["windows-1251", "Cyrillic"],
  ["windows-1253", "Greek"],
  ["windows-1254", "Turkish"],
  ["windows-1255", "Hebrew"],
  ["windows-1256", "Arabic"],
  ["windows-1257", "Baltic"],
  ["cp874", "Thai"],
  ["cp932", "Japanese (Shift JIS)"],
  ["gb18030", "Simplified Chinese (GB)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["cp949", "Korean"],
];
