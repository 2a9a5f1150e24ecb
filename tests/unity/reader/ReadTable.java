import io.delta.kernel.Scan;
import io.delta.kernel.TableManager;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.files.ParsedLogData;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.FileStatus;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;

/** FOLDER LATEST_VERSION [STAGED_COMMIT...]: prints each row of a catalog-managed table of INT columns as JSON. */
public class ReadTable {
  public static void main(String[] arguments) throws IOException {
    Engine engine = DefaultEngine.create(new Configuration());
    var staged = new ArrayList<ParsedLogData>();
    for (int at = 2; at < arguments.length; at++) {
      var file = new File(arguments[0], "_delta_log/_staged_commits/" + arguments[at]);
      staged.add(ParsedLogData.forFileStatus(FileStatus.of("file:" + file, file.length(), file.lastModified())));
    }
    var table = TableManager.loadSnapshot(arguments[0]).withMaxCatalogVersion(Long.parseLong(arguments[1]));
    Scan scan = table.withLogData(staged).build(engine).getScanBuilder().build();
    Row state = scan.getScanState(engine);
    for (var files = scan.getScanFiles(engine); files.hasNext(); ) {
      for (var file = files.next().getRows(); file.hasNext(); ) {
        print(engine, state, file.next());
      }
    }
  }

  static void print(Engine engine, Row state, Row file) throws IOException {
    var one = Utils.singletonCloseableIterator(InternalScanFileUtils.getAddFileStatus(file));
    var schema = ScanStateRow.getPhysicalDataReadSchema(state);
    var stored = engine.getParquetHandler().readParquetFiles(one, schema, Optional.empty());
    try (var batches = Scan.transformPhysicalData(engine, state, file, stored.map(FileReadResult::getData))) {
      while (batches.hasNext()) {
        batches.next().getRows().forEachRemaining(row ->
            System.out.println(IntStream.range(0, row.getSchema().length()).mapToObj(row::getInt).toList()));
      }
    }
  }
}
