package io.freshstats.files;

import io.freshstats.stats.Measurement;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Measures from a listing that someone else has made, with the result that ours would have. */
public final class KnownFiles {
  private KnownFiles() {}

  /** Size and digest of each location, from all files at or below any of them. */
  public static Map<Path, Measurement> measure(
      Storage storage, List<Path> locations, List<FileStatus> files) throws IOException {
    FileSelection selection = new FileSelection(storage);

    Map<Path, Listing> listings = new HashMap<>();
    locations.forEach(location -> listings.put(location, new Listing(Allowance.KEEP_NO_FILES)));
    for (FileStatus file : files) {
      List<String> names = new ArrayList<>();
      for (Path at = file.getPath(); at != null; at = at.getParent()) {
        Listing listing = listings.get(at);
        if (listing != null) {
          Lister.select(selection, at, names, file, listing);
          break;
        }
        names.add(0, at.getName());
      }
    }
    Map<Path, Measurement> measured = new HashMap<>();
    listings.forEach((location, listing) -> measured.put(location, listing.uncounted(0)));
    return measured;
  }
}
