// Takes the place of src/base/store/json-file.ts, for the files that hold no record of a process. Each is always absent.
export class JsonFile {
  read() {}
  write() {
    return true;
  }
}
