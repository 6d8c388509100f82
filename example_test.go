package dovetail_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/dovetail/dovetail"
)

func Example() {
	if err := printRevenue(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Helsinki 70
	// Lisbon 25
}

func printRevenue(ctx context.Context, least int) error {
	session, err := dovetail.Open(dovetail.Options{Memory: 256 << 20})
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()

	// session.AddTable(ctx, "sales", "sales/") would make a view of Parquet files.
	result, err := session.SQL(ctx, `
		SELECT city, sum(amount) AS revenue
		FROM VALUES (1, 30), (1, 40), (2, 25), (2, 5) AS sales(store, amount)
		JOIN VALUES (1, 'Helsinki'), (2, 'Lisbon') AS stores(store, city) USING (store)
		WHERE amount >= :least
		GROUP BY city ORDER BY city`, dovetail.Named("least", least))
	if err != nil {
		return err
	}
	for batch, err := range result.Batches(ctx) {
		if err != nil {
			return err
		}
		cities, revenues := batch.Column(0).(*array.String), batch.Column(1).(*array.Int64)
		for row := range cities.Len() {
			fmt.Println(cities.Value(row), revenues.Value(row))
		}
	}
	return nil
}
