import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;

/** Reads a topic in a Streams group and in a share group: BOOTSTRAP TOPIC STREAMS SHARE FOLDER. */
public class KafkaApplication {
    public static void main(String[] arguments) {
        Properties streams = new Properties();
        streams.put("bootstrap.servers", arguments[0]);
        streams.put("application.id", arguments[2]);
        streams.put("group.protocol", "streams");
        streams.put("commit.interval.ms", "200");
        streams.put("state.dir", arguments[4]);
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(arguments[1], Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
                .foreach((key, value) -> {});
        new KafkaStreams(builder.build(), streams).start();

        Properties share = new Properties();
        share.put("bootstrap.servers", arguments[0]);
        share.put("group.id", arguments[3]);
        var bytes = new ByteArrayDeserializer();
        var consumer = new KafkaShareConsumer<>(share, bytes, bytes);
        consumer.subscribe(List.of(arguments[1]));
        while (true) {
            consumer.poll(Duration.ofMillis(200));
        }
    }
}
