package io.freshstats.released;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.Formats;
import io.freshstats.stats.Storage;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Signatures go into stored fingerprints. If one changes, an upgrade reads its files again. */
class SignatureTest {
  private static final String HADOOP = "org.apache.hadoop.";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mapred.TextInputFormat | lazy.LazySimpleSerDe | | hive-text;delimiter=default;header=0;footer=0
          mapred.TextInputFormat | OpenCSVSerde | skip.header.line.count=1 skip.footer.line.count=2 | hive-text;delimiter=default;header=1;footer=2
          mapred.TextInputFormat | lazy.LazySimpleSerDe | textinputformat.record.delimiter=; | hive-text;delimiter=Ow==;header=0;footer=0
          mapred.TextInputFormat | JsonSerDe | | hive-json;delimiter=default
          mapred.SequenceFileInputFormat | lazy.LazySimpleSerDe | | sequencefile
          hive.ql.io.RCFileInputFormat | columnar.ColumnarSerDe | | rcfile
          hive.ql.io.avro.AvroContainerInputFormat | avro.AvroSerDe | | avro
          hive.ql.io.parquet.MapredParquetInputFormat | | | parquet
          hive.ql.io.orc.OrcInputFormat | | | orc
          """)
  void ofHiveFormats(String inputFormat, String serde, String options, String signature)
      throws Exception {
    Storage storage =
        Storage.hive("/t", HADOOP + inputFormat, HADOOP + "hive.serde2." + serde, parse(options));
    assertThat(Formats.of(storage, new Configuration(false)).signature()).isEqualTo(signature);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          parquet | | parquet
          orc | | orc
          avro | | avro
          avro | ignoreExtension=false | avro;needsExtension
          text | | spark-text;delimiter=default
          text | lineSep=; | spark-text;delimiter=Ow==
          text | wholetext=true | spark-text;whole
          csv | | spark-csv;encoding=UTF-8;delimiter=default;header=false;comment=-1
          csv | header=true comment=# encoding=ISO-8859-1 lineSep=; | spark-csv;encoding=ISO-8859-1;delimiter=Ow==;header=true;comment=35
          csv | multiLine=true | spark-csv-multiline;encoding=UTF-8;header=false;separator=2c;lineSeparator=;characters=22,5c,0,0;trim=false,false;limits=20480,-1;strayQuotes=STOP_AT_DELIMITER
          csv | multiLine=true header=true sep=; escape=! | spark-csv-multiline;encoding=UTF-8;header=true;separator=3b;lineSeparator=;characters=22,21,0,0;trim=false,false;limits=20480,-1;strayQuotes=STOP_AT_DELIMITER
          json | | spark-json;delimiter=default;encoding=detect;mode=PERMISSIVE;allowSingleQuotes,allowNonNumericNumbers
          json | multiLine=true mode=DROPMALFORMED encoding=UTF-8 allowComments=true | spark-json-multiline;encoding=UTF-8;mode=DROPMALFORMED;allowComments,allowSingleQuotes,allowNonNumericNumbers
          """)
  void ofSparkSources(String provider, String options, String signature) throws Exception {
    Storage storage = Storage.spark("/t", provider, parse(options));
    assertThat(Formats.of(storage, new Configuration(false)).signature()).isEqualTo(signature);
  }

  private static Map<String, String> parse(String options) {
    Map<String, String> parsed = new HashMap<>();
    if (options != null) {
      for (String option : options.split(" ", -1)) {
        String[] nameAndValue = option.split("=", 2);
        parsed.put(nameAndValue[0], nameAndValue[1]);
      }
    }
    return parsed;
  }
}
