package graph

import (
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"

	"github.com/kurirhq/kurir/graph/generated"
)

type deliveryFields struct{}

func (deliveryFields) Event(ctx context.Context, d *generated.Delivery) (*generated.Event, error) {
	loader := loadersOf(ctx).bareEvent
	if slices.ContainsFunc(graphql.CollectFieldsCtx(ctx, nil), needsPayload) {
		loader = loadersOf(ctx).event
	}
	return loader.Load(ctx, d.Record.Ref())
}

func needsPayload(f graphql.CollectedField) bool { return f.Name == "data" || f.Name == "payloadHash" }

func (deliveryFields) Endpoint(ctx context.Context, d *generated.Delivery) (*generated.Endpoint, error) {
	return loadersOf(ctx).endpoint.Load(ctx, d.Record.Endpoint)
}

func (deliveryFields) Attempts(ctx context.Context, d *generated.Delivery) ([]*generated.Attempt, error) {
	attempts, err := loadersOf(ctx).attempts.Load(ctx, d.Record.ID)
	return each(showAttempt)(d.Record.Own(attempts)), err
}

type eventFields struct{}

func (eventFields) Deliveries(ctx context.Context, e *generated.Event) ([]*generated.Delivery, error) {
	return loadersOf(ctx).deliveries.Load(ctx, e.Ref)
}
