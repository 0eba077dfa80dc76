import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import org.apache.rocketmq.client.apis.*;
import org.apache.rocketmq.client.apis.consumer.*;

/**
 * Arguments: PROXY USER SECRET TOPIC GROUP RESULT. It prints each body, answers with the result
 * (SUCCESS or FAILURE), and stops when its input ends.
 */
public class GrpcConsumer {
    public static void main(String[] arguments) throws Exception {
        ClientConfiguration configuration = ClientConfiguration.newBuilder()
            .setEndpoints(arguments[0])
            .setCredentialProvider(new StaticSessionCredentialsProvider(arguments[1], arguments[2]))
            .setRequestTimeout(Duration.ofSeconds(60))
            .enableSsl(false)
            .build();
        PushConsumer consumer = ClientServiceProvider.loadService().newPushConsumerBuilder()
            .setClientConfiguration(configuration)
            .setConsumerGroup(arguments[4])
            .setSubscriptionExpressions(Map.of(arguments[3], FilterExpression.SUB_ALL))
            .setMessageListener(message -> {
                System.out.println("received " + StandardCharsets.UTF_8.decode(message.getBody()));
                return ConsumeResult.valueOf(arguments[5]);
            })
            .build();
        System.in.readAllBytes();
        consumer.close();
        System.exit(0);
    }
}
