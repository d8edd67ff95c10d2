import { File, FileImage, FileSpreadsheet, FileText } from 'lucide';

/** The icon for a file's name. */
export function iconOf(path: string) {
  if (/\.(png|jpe?g|gif|webp|svg)$/i.test(path)) return FileImage;
  if (/\.([ct]sv|xlsx?|parquet)$/i.test(path)) return FileSpreadsheet;
  return /\.(txt|md|html?|json|pdf|log)$/i.test(path) ? FileText : File;
}
