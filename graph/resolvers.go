package graph

import (
	"github.com/kurirhq/kurir/commands"
	"github.com/kurirhq/kurir/graph/generated"
	"github.com/kurirhq/kurir/projections"
)

// backend is all that resolvers call.
type backend struct {
	service *commands.Service
	history *projections.Queries
}

type resolvers struct{ backend }

func (r resolvers) Query() generated.QueryResolver       { return queries(r) }
func (r resolvers) Mutation() generated.MutationResolver { return mutations(r) }
func (resolvers) Delivery() generated.DeliveryResolver   { return deliveryFields{} }
func (resolvers) Event() generated.EventResolver         { return eventFields{} }
