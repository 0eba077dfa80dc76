# Replace this in your overlay. Each key of the Secret `offsetctl` is a file in ../secrets.
source:
  url: https://git.example.com/acme/offsets.git
  auth: {username: offsetctl, token: "${file:../secrets/git-token}"}
clusters:
  prod:
    kafka: {bootstrap.servers: "kafka.example.com:9092"}
