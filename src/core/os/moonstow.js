// Keeps moonstow's files in IndexedDB, by their absolute paths. Link it with emcc's --js-library.
// web.c calls the functions whose names start with ms_js_.
mergeInto(LibraryManager.library, {
  // Newer Emscriptens keep the last four in the library, and older ones have them in every program.
  $MOONSTOW__deps: ["$FS", "$PATH", "$PATH_FS"].concat(
    ["$UTF8ToString", "$stringToUTF8", "$addRunDependency", "$removeRunDependency"].filter(
      (name) => name in LibraryManager.library,
    ),
  ),
  $MOONSTOW__postset: "MOONSTOW.open();",
  $MOONSTOW: {
    database: null,
    openError: null,
    found: [], // [path, bytes] of each stored file, until they are restored
    touched: null, // path -> what it held before the changes that are not sent yet
    batches: [], // { changes, job }: one transaction each, of which the first is under way
    jobs: null, // address -> { pending, writes, error, abandoned }
    unreported: null, // the error of a job that did not wait for it

    // Holds the program's start back until the stored files are read.
    open: function () {
      MOONSTOW.touched = new Map();
      MOONSTOW.jobs = new Map();
      if (ENVIRONMENT_IS_NODE) return;
      var settle = (request) =>
        new Promise((resolve, reject) => {
          request.onsuccess = () => resolve(request.result);
          request.onerror = () => reject(request.error);
        });
      addRunDependency("moonstow");
      Promise.resolve()
        .then(() => {
          var request = indexedDB.open(Module["moonstowDatabase"] || "moonstow", 1);
          request.onupgradeneeded = () => request.result.createObjectStore("files");
          return settle(request);
        })
        .then((database) => {
          var files = database.transaction("files").objectStore("files");
          return Promise.all([settle(files.getAllKeys()), settle(files.getAll())]).then((all) => {
            MOONSTOW.found = all[0].map((path, index) => [path, all[1][index]]);
            MOONSTOW.database = database;
          });
        })
        .catch((error) => (MOONSTOW.openError = error))
        .then(() => removeRunDependency("moonstow"));
    },

    // A file's contents are its bytes, or null if it is absent.
    read: function (path) {
      var found = FS.analyzePath(path);
      return found.exists && FS.isFile(found.object.mode) ? FS.readFile(path) : null;
    },

    write: function (path, bytes) {
      if (bytes) {
        FS.mkdirTree(PATH.dirname(path));
        FS.writeFile(path, bytes, { canOwn: true });
      } else if (FS.analyzePath(path).exists) {
        FS.unlink(path);
      }
    },

    storeNext: function () {
      var batch = MOONSTOW.batches[0];
      if (!batch) return;
      if (!MOONSTOW.database) return MOONSTOW.failAll(MOONSTOW.openError);
      var transaction;
      try {
        transaction = MOONSTOW.database.transaction("files", "readwrite", { durability: "strict" });
        var files = transaction.objectStore("files");
        for (var change of batch.changes) {
          if (change.after) files.put(change.after, change.path);
          else files.delete(change.path);
        }
      } catch (error) {
        if (transaction) transaction.abort();
        return MOONSTOW.failAll(error);
      }
      transaction.onabort = () => MOONSTOW.failAll(transaction.error);
      transaction.oncomplete = () => {
        MOONSTOW.batches.shift().job.pending--;
        MOONSTOW.storeNext();
      };
    },

    // Later batches build on the one that failed, so they fail too. Memory goes back to what is stored.
    failAll: function (error) {
      var reason = !error
        ? "it gave no reason"
        : error.name === "QuotaExceededError"
          ? "the site's storage is full"
          : String(error);
      for (var batch of MOONSTOW.batches.splice(0).reverse()) {
        for (var change of batch.changes) MOONSTOW.write(change.path, change.before);
        var paths = batch.changes.map((each) => each.path).sort((a, b) => a.length - b.length);
        batch.job.pending--;
        batch.job.error = "the browser did not store " + paths[0] + ": " + reason;
        if (batch.job.abandoned) {
          MOONSTOW.unreported = "an earlier change was lost: " + batch.job.error;
          err("moonstow: " + batch.job.error);
        }
      }
    },
  },

  ms_js_restore__deps: ["$MOONSTOW"],
  ms_js_restore: function () {
    for (var file of MOONSTOW.found.splice(0)) MOONSTOW.write(file[0], file[1]);
  },

  ms_js_touch__deps: ["$MOONSTOW"],
  ms_js_touch: function (folder, name) {
    if (ENVIRONMENT_IS_NODE) return;
    var path = PATH_FS.resolve(UTF8ToString(folder), UTF8ToString(name));
    if (!MOONSTOW.touched.has(path)) MOONSTOW.touched.set(path, MOONSTOW.read(path));
  },

  ms_js_send__deps: ["$MOONSTOW"],
  ms_js_send: function (address) {
    var changes = Array.from(MOONSTOW.touched)
      .map((file) => ({ path: file[0], before: file[1], after: MOONSTOW.read(file[0]) }))
      .filter((change) => change.before || change.after);
    MOONSTOW.touched.clear();
    if (!changes.length) return;
    var job = MOONSTOW.jobs.get(address);
    if (!job) MOONSTOW.jobs.set(address, (job = { pending: 0 }));
    job.pending++;
    job.writes = job.writes || changes.some((change) => change.after);
    if (MOONSTOW.batches.push({ changes: changes, job: job }) === 1) MOONSTOW.storeNext();
  },

  ms_js_is_pending__deps: ["$MOONSTOW"],
  ms_js_is_pending: function (address) {
    var job = MOONSTOW.jobs.get(address);
    return job && job.pending > 0 ? 1 : 0;
  },

  // Forgets the job. A delete is not told of an earlier loss, since it may be making room.
  ms_js_take_error__deps: ["$MOONSTOW"],
  ms_js_take_error: function (address, message, size) {
    var job = MOONSTOW.jobs.get(address);
    if (!job) return 0;
    MOONSTOW.jobs.delete(address);
    job.abandoned = job.pending > 0;
    var error = job.error;
    if (!error && job.writes) {
      error = MOONSTOW.unreported;
      MOONSTOW.unreported = null;
    }
    if (error) stringToUTF8(error, message, size);
    return error ? 1 : 0;
  },
});
