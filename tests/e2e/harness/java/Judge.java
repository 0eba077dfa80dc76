import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONObject;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;
import org.apache.rocketmq.acl.common.AclClientRPCHook;
import org.apache.rocketmq.acl.common.SessionCredentials;
import org.apache.rocketmq.client.consumer.*;
import org.apache.rocketmq.client.consumer.listener.*;
import org.apache.rocketmq.client.consumer.rebalance.AllocateMessageQueueAveragely;
import org.apache.rocketmq.client.consumer.store.*;
import org.apache.rocketmq.client.exception.*;
import org.apache.rocketmq.client.impl.MQClientAPIImpl;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.selector.SelectMessageQueueByHash;
import org.apache.rocketmq.common.TopicConfig;
import org.apache.rocketmq.common.compression.CompressionType;
import org.apache.rocketmq.common.message.*;
import org.apache.rocketmq.remoting.RPCHook;
import org.apache.rocketmq.remoting.protocol.body.LockBatchRequestBody;
import org.apache.rocketmq.remoting.protocol.body.UnlockBatchRequestBody;
import org.apache.rocketmq.remoting.protocol.header.*;
import org.apache.rocketmq.remoting.protocol.heartbeat.MessageModel;
import org.apache.rocketmq.remoting.protocol.subscription.SubscriptionGroupConfig;
import org.apache.rocketmq.tools.admin.DefaultMQAdminExt;

/** RocketMQ's own clients, for the tests: POST /METHOD calls that method with the JSON body. */
public class Judge {
    static final long TIMEOUT = 60_000;
    static RPCHook signer;
    static DefaultMQAdminExt admin;
    static DefaultMQProducer producer;
    static final Map<String, Running> consumers = new ConcurrentHashMap<>();

    record Running(List<Object> received, Supplier<OffsetStore> offsets, Runnable stop) {}

    public static void main(String[] arguments) throws Exception {
        signer = new AclClientRPCHook(new SessionCredentials(arguments[1], arguments[2]));
        admin = new DefaultMQAdminExt(signer, TIMEOUT);
        admin.setInstanceName("admin");
        admin.setMqClientApiTimeout((int) TIMEOUT);
        admin.start();
        producer = new DefaultMQProducer("judge", signer);
        producer.setSendMsgTimeout((int) TIMEOUT);
        producer.setMqClientApiTimeout((int) TIMEOUT);
        producer.start();
        var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
        HttpServer server = HttpServer.create(address, 0);
        server.setExecutor(Executors.newCachedThreadPool());
        server.createContext("/", Judge::answer);
        server.start();
        System.out.println("boot success");
    }

    static void answer(HttpExchange exchange) throws IOException {
        JSONObject reply = new JSONObject();
        try {
            String method = exchange.getRequestURI().getPath().substring(1);
            JSONObject request = JSON.parseObject(exchange.getRequestBody().readAllBytes());
            reply.put("result", Judge.class.getDeclaredMethod(method, JSONObject.class).invoke(null, request));
        } catch (ReflectiveOperationException failure) {
            StringWriter trace = new StringWriter();
            failure.printStackTrace(new PrintWriter(trace));
            reply.put("error", trace.toString());
        }
        byte[] body = JSON.toJSONBytes(reply);
        exchange.sendResponseHeaders(200, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    static MQClientAPIImpl api() {
        return producer.getDefaultMQProducerImpl().getMqClientFactory().getMQClientAPIImpl();
    }

    static MessageQueue queue(JSONObject r) {
        return new MessageQueue(r.getString("topic"), r.getString("broker"), r.getIntValue("queue"));
    }

    static String label(MessageQueue queue) {
        return queue.getBrokerName() + ":" + queue.getQueueId();
    }

    static Object nodes(JSONObject r) throws Exception {
        return admin.examineBrokerClusterInfo().getBrokerAddrTable().values().stream()
            .flatMap(broker -> broker.getBrokerAddrs().values().stream()).toList();
    }

    static Object queues(JSONObject r) throws Exception {
        return admin.examineTopicRouteInfo(r.getString("topic")).getQueueDatas().stream()
            .mapToInt(data -> data.getReadQueueNums()).sum();
    }

    static void putTopic(JSONObject r) throws Exception {
        int queues = r.getIntValue("queues");
        var topic = new TopicConfig(r.getString("topic"), queues, queues, r.getIntValue("perm"));
        topic.setWriteQueueNums(r.getIntValue("writeQueues", queues));
        if (r.containsKey("type"))
            topic.setAttributes(Map.of("+message.type", r.getString("type")));
        admin.createAndUpdateTopicConfig(r.getString("at"), topic);
    }

    static void deleteTopic(JSONObject r) throws Exception {
        admin.deleteTopicInBroker(Set.of(r.getString("at")), r.getString("topic"));
    }

    static void putGroup(JSONObject r) throws Exception {
        var settings = r.getObject("settings", SubscriptionGroupConfig.class);
        admin.createAndUpdateSubscriptionGroupConfig(r.getString("at"), settings);
    }

    static Object groups(JSONObject r) throws Exception {
        return admin.getAllSubscriptionGroup(r.getString("at"), TIMEOUT).getSubscriptionGroupTable();
    }

    static void putUser(JSONObject r) throws Exception {
        String at = r.getString("at"), user = r.getString("user");
        admin.createUser(at, user, r.getString("secret"), "Normal");
        JSONObject rights = r.getJSONObject("rights");
        for (String resource : rights.keySet())
            admin.createAcl(at, "User:" + user, List.of(resource), rights.getList(resource, String.class), List.of(), "Allow");
    }

    static void configure(JSONObject r) throws Exception {
        Properties settings = new Properties();
        settings.putAll(r.getJSONObject("settings"));
        admin.updateBrokerConfig(r.getString("at"), settings);
    }

    static void expire(JSONObject r) throws Exception {
        admin.deleteExpiredCommitLogByAddr(r.getString("at"));
    }

    static synchronized void send(JSONObject r) throws Exception {
        for (JSONObject each : r.getList("messages", JSONObject.class)) {
            var message = new Message(each.getString("topic"), each.getString("body").getBytes(StandardCharsets.UTF_8));
            each.getJSONObject("properties").forEach((name, value) -> MessageAccessor.putProperty(message, name, (String) value));
            producer.setCompressType(CompressionType.of(each.getString("codec")));
            producer.send(message, queue(each));
        }
    }

    static Object queueForKey(JSONObject r) throws Exception {
        var queues = producer.fetchPublishMessageQueues(r.getString("topic"));
        return label(new SelectMessageQueueByHash().select(queues, null, r.getString("key")));
    }

    static Object bounds(JSONObject r) throws Exception {
        Map<String, Object> bounds = new TreeMap<>();
        String topic = r.getString("topic");
        for (var broker : admin.examineTopicRouteInfo(topic).getBrokerDatas())
            api().getTopicStatsInfo(broker.selectBrokerAddr(), topic, TIMEOUT).getOffsetTable()
                .forEach((queue, range) -> bounds.put(label(queue), List.of(range.getMinOffset(), range.getMaxOffset())));
        return bounds;
    }

    static Object storeTimes(JSONObject r) throws Exception {
        var reader = new DefaultMQPullConsumer("TOOLS_CONSUMER", signer);
        reader.setInstanceName(UUID.randomUUID().toString());
        reader.start();
        List<Long> times = new ArrayList<>();
        for (PullResult pull; (pull = reader.pull(queue(r), "*", times.size(), 32, TIMEOUT)).getPullStatus() == PullStatus.FOUND;)
            pull.getMsgFoundList().forEach(message -> times.add(message.getStoreTimestamp()));
        reader.shutdown();
        return times;
    }

    static void commit(JSONObject r) throws Exception {
        admin.updateConsumeOffset(r.getString("at"), r.getString("group"), queue(r), r.getLong("offset"));
    }

    static Object committed(JSONObject r) throws Exception {
        var header = new QueryConsumerOffsetRequestHeader();
        header.setConsumerGroup(r.getString("group"));
        header.setTopic(r.getString("topic"));
        header.setQueueId(r.getIntValue("queue"));
        header.setSetZeroIfNotFound(false);
        try {
            return api().queryConsumerOffset(r.getString("at"), header, TIMEOUT);
        } catch (OffsetNotFoundException none) {
            return null;
        }
    }

    /** What mqadmin resetOffsetByTime does. */
    static void stockReset(JSONObject r) throws Exception {
        admin.resetOffsetByTimestamp(r.getString("topic"), r.getString("group"), r.getLong("time"), true);
    }

    static Object members(JSONObject r) throws Exception {
        try {
            return admin.examineConsumerConnectionInfo(r.getString("group"), r.getString("at")).getConnectionSet().size();
        } catch (MQBrokerException refusal) {
            if (refusal.getResponseCode() != 206)
                throw refusal;
            return 0;
        }
    }

    static void usePop(JSONObject r) throws Exception {
        admin.setMessageRequestMode(r.getString("at"), r.getString("topic"), r.getString("group"), MessageRequestMode.POP, 0, TIMEOUT);
    }

    /** Takes a queue's lock as an ordered consumer does, or gives it back. */
    static void lock(JSONObject r) throws Exception {
        var request = new JSONObject(Map.of("consumerGroup", r.getString("group"), "clientId", "ordered"));
        if (r.getBooleanValue("held")) {
            var body = request.to(LockBatchRequestBody.class);
            body.setMqSet(Set.of(queue(r)));
            api().lockBatchMQ(r.getString("at"), body, TIMEOUT);
        } else {
            var body = request.to(UnlockBatchRequestBody.class);
            body.setMqSet(Set.of(queue(r)));
            api().unlockBatchMQ(r.getString("at"), body, TIMEOUT, false);
        }
    }

    static Object describe(MessageExt message) {
        return Map.of("topic", message.getTopic(), "body", new String(message.getBody(), StandardCharsets.UTF_8),
            "queue", message.getBrokerName() + ":" + message.getQueueId(), "retries", message.getReconsumeTimes(),
            "properties", new HashMap<>(message.getProperties()));
    }

    static Running pushConsumer(JSONObject r, List<Object> received) throws Exception {
        String kind = r.getString("kind");
        var consumer = new DefaultMQPushConsumer(r.getString("group"), signer, new AllocateMessageQueueAveragely());
        consumer.setInstanceName(r.getString("id"));
        consumer.setMqClientApiTimeout((int) TIMEOUT);
        consumer.setConsumeThreadMin(1);
        consumer.setConsumeThreadMax(1);
        consumer.setPersistConsumerOffsetInterval(200);
        consumer.setHeartbeatBrokerInterval(1000);
        consumer.setClientRebalance(!kind.equals("pop"));
        consumer.setMessageModel(kind.equals("broadcast") ? MessageModel.BROADCASTING : MessageModel.CLUSTERING);
        consumer.setMaxReconsumeTimes(0); // A failure goes straight to the dead-letter topic.
        consumer.subscribe(r.getString("topic"), "*");
        consumer.registerMessageListener((MessageListenerConcurrently) (messages, context) -> {
            messages.forEach(message -> received.add(describe(message)));
            return kind.equals("failing") ? ConsumeConcurrentlyStatus.RECONSUME_LATER : ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
        });
        consumer.start();
        return new Running(received, consumer.getDefaultMQPushConsumerImpl()::getOffsetStore, consumer::shutdown);
    }

    /** It never reads. "lite" assigns its queues by hand, which on Kafka would make it invisible. */
    static Running liteConsumer(JSONObject r, List<Object> received) throws Exception {
        var consumer = new DefaultLitePullConsumer(r.getString("group"), signer);
        consumer.setInstanceName(r.getString("id"));
        consumer.setHeartbeatBrokerInterval(1000);
        consumer.setAutoCommit(false);
        boolean subscribes = r.getString("kind").equals("lite-subscribed");
        if (subscribes)
            consumer.subscribe(r.getString("topic"), "*");
        consumer.start();
        if (!subscribes)
            consumer.assign(consumer.fetchMessageQueues(r.getString("topic")));
        return new Running(received, consumer::getOffsetStore, consumer::shutdown);
    }

    static void start(JSONObject r) throws Exception {
        List<Object> received = new CopyOnWriteArrayList<>();
        boolean lite = r.getString("kind").startsWith("lite");
        consumers.put(r.getString("id"), lite ? liteConsumer(r, received) : pushConsumer(r, received));
    }

    static Object received(JSONObject r) {
        return consumers.get(r.getString("id")).received();
    }

    /** How far the consumer has come in a queue; negative before it has taken the queue. */
    static Object position(JSONObject r) {
        return consumers.get(r.getString("id")).offsets().get().readOffset(queue(r), ReadOffsetType.READ_FROM_MEMORY);
    }

    static void stop(JSONObject r) {
        consumers.get(r.getString("id")).stop().run();
    }
}
