// Package graph is Kurir's GraphQL API.
package graph

import (
	"log/slog"
	"net/http"

	"github.com/kurirhq/kurir/commands"
	"github.com/kurirhq/kurir/domain"
	"github.com/kurirhq/kurir/projections"
)

// Handler answers GraphQL requests.
type Handler struct{}

// NewHandler returns the API over the commands and history.
func NewHandler(service *commands.Service, history *projections.Queries, log *slog.Logger) *Handler {
	return &Handler{}
}

// Serve answers a request from a caller that has been authenticated.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request, caller domain.Caller) {
	http.Error(w, "GraphQL has no schema yet", http.StatusNotImplemented)
}
