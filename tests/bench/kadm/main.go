// The yardstick for `offsetctl lag`: every group's lag by franz-go's kadm, a line for each partition.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	client, err := kgo.NewClient(kgo.SeedBrokers(os.Args[1]))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	groups, err := kadm.NewClient(client).Lag(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	for _, group := range groups.Sorted() {
		for _, row := range group.Lag.Sorted() {
			fmt.Fprintln(out, group.Group, row.Topic, row.Partition, row.Commit.At, row.End.Offset, row.Lag)
		}
	}
}
