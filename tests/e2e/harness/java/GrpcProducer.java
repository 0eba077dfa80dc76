import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.apache.rocketmq.client.apis.*;
import org.apache.rocketmq.client.apis.producer.Producer;

/** Arguments: PROXY USER SECRET TOPIC BODY... A body such as "order-1/0" has the message group "order-1". */
public class GrpcProducer {
    public static void main(String[] arguments) throws Exception {
        ClientConfiguration configuration = ClientConfiguration.newBuilder()
            .setEndpoints(arguments[0])
            .setCredentialProvider(new StaticSessionCredentialsProvider(arguments[1], arguments[2]))
            .setRequestTimeout(Duration.ofSeconds(60))
            .enableSsl(false)
            .build();
        ClientServiceProvider provider = ClientServiceProvider.loadService();
        Producer producer = provider.newProducerBuilder().setClientConfiguration(configuration).build();
        for (int i = 4; i < arguments.length; i++)
            producer.send(provider.newMessageBuilder()
                .setTopic(arguments[3])
                .setMessageGroup(arguments[i].split("/")[0])
                .setKeys("key-" + i)
                .setBody(arguments[i].getBytes(StandardCharsets.UTF_8))
                .build());
        System.exit(0);
    }
}
