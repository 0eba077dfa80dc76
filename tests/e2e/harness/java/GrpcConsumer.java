import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import org.apache.rocketmq.client.apis.*;
import org.apache.rocketmq.client.apis.consumer.*;

/** Arguments: PROXY GROUP TOPIC USER SECRET. It prints each body, and stops when its input ends. */
public class GrpcConsumer {
    public static void main(String[] arguments) throws Exception {
        ClientConfiguration configuration = ClientConfiguration.newBuilder()
            .setEndpoints(arguments[0])
            .setCredentialProvider(new StaticSessionCredentialsProvider(arguments[3], arguments[4]))
            .setRequestTimeout(Duration.ofSeconds(60))
            .enableSsl(false)
            .build();
        PushConsumer consumer = ClientServiceProvider.loadService().newPushConsumerBuilder()
            .setClientConfiguration(configuration)
            .setConsumerGroup(arguments[1])
            .setSubscriptionExpressions(Map.of(arguments[2], FilterExpression.SUB_ALL))
            .setMessageListener(message -> {
                System.out.println("received " + StandardCharsets.UTF_8.decode(message.getBody()));
                return ConsumeResult.SUCCESS;
            })
            .build();
        System.in.readAllBytes();
        consumer.close();
        System.exit(0);
    }
}
