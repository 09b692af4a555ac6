package graph

import (
	"context"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"

	"github.com/kurirhq/kurir/domain"
)

// A field costs one point, which stands for 100 to 300 bytes of memory.
const (
	// maxCost admits 1,000 deliveries with every field of their event, their
	// endpoint and 35 attempts each, which is a day of retries.
	maxCost = 1_000_000

	objectCost    = 5   // Its fields' bookkeeping, and a goroutine that is soon done.
	loadCost      = 50  // A goroutine that waits for its batch, with its stack.
	bytesPerPoint = 100 // Of a payload that a batch loads, even if only for its hash.

	maxText = 32 << 20 // Twice the payloads of a full page of events.
)

var errOverBudget = domain.TooLarge("", fmt.Sprintf(
	"the answer would cost more than %d points or hold more than %d MiB of text; ask for smaller pages or fewer nested fields",
	maxCost, maxText>>20))

// budget bounds the memory and work of one request. It is spent as the request
// runs, since the query's text cannot tell one delivery an event from 2,000, nor
// a payload of 100 bytes from one of 512 KiB.
type budget struct{ cost, text atomic.Int64 }

// spend reports whether the budget covers the charge.
func (b *budget) spend(cost, text int) bool {
	b.cost.Add(int64(cost))
	b.text.Add(int64(text))
	return !b.overspent()
}

func (b *budget) overspent() bool { return b.cost.Load() > maxCost || b.text.Load() > maxText }

// meter resolves a field and pays for its result, before anything below it
// starts. Past the budget it yields nulls without errors, which could be a
// million: [request.takeTurn] discards them and reports one.
func (b *budget) meter(ctx context.Context, next graphql.Resolver) (any, error) {
	if graphql.GetFieldContext(ctx).IsResolver && !b.spend(loadCost, 0) {
		return graphql.Null, nil
	}
	result, err := next(ctx)
	if err == nil && !b.spend(price(ctx, reflect.ValueOf(result))) {
		return graphql.Null, nil
	}
	return result, err
}

// price returns the cost and the text of a field's result, but not of the values of its own fields.
func price(ctx context.Context, result reflect.Value) (cost, text int) {
	switch result.Kind() {
	case reflect.String:
		return 0, result.Len()
	case reflect.Pointer:
		return price(ctx, result.Elem())
	case reflect.Slice:
		for i := range result.Len() {
			itemCost, itemText := price(ctx, result.Index(i))
			cost, text = cost+max(1, itemCost), text+itemText
		}
		return cost, text
	case reflect.Struct:
		fields := graphql.CollectFieldsCtx(ctx, nil)
		for i := range fields {
			text += len(fields[i].Alias)
		}
		return objectCost + len(fields), text
	default:
		return 0, 0
	}
}
