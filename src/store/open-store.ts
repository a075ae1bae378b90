import type { DataFolder } from "./data-folder.ts";
import { FolderStore, type ObjectStore } from "./objects.ts";
import type { Bucket } from "./s3.ts";

export async function openStore(
  data: DataFolder,
  bucket: Bucket | undefined,
): Promise<ObjectStore> {
  if (!bucket) return new FolderStore(data.root);
  const { S3Store } = await import("./s3.ts");
  return new S3Store(bucket, data.copies).open();
}
