hooks:
  orders-file:
    connect: {url: "http://connect.example.com:8083", connector: orders-file}
