openapi: 3.1.0
info:
  title: Kurir
  version: "1"
  description: |
    Kurir sends a product's webhooks: signed, retried, fair between tenants, and on record.

    - Times are RFC 3339: any offset in, UTC out.
    - An unknown field or query parameter is refused by name. Spaces around a value, letter case
      where it means nothing, empty parameters and a missing optional body are forgiven.
    - A body can be 1 MiB, and a batch's 16 MiB. It is read as JSON whatever its `Content-Type`.
    - Lists are newest first. Paging skips and repeats nothing while writes go on.
    - A read sees every write that was acknowledged before it.
    - A refused request changes nothing. `Problem` lists the error codes.
    - A `/` in an ID must be written `%2F` in a path.
servers:
  - url: http://127.0.0.1:8080
security:
  - key: []

paths:
  /v1/events:
    post:
      tags: [Events]
      operationId: publish
      summary: Publish an event
      description: An event that matches no endpoint is kept too. Its tenant comes into being on first use.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewEvent"}}}
      responses:
        "202":
          description: The event is synced to disk, with all its deliveries.
          content: {application/json: {schema: {$ref: "#/components/schemas/Published"}}}
        "200":
          description: The tenant has this event already. Nothing is scheduled; the deliveries are the original's.
          content: {application/json: {schema: {$ref: "#/components/schemas/Published"}}}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      tags: [Events]
      operationId: listEvents
      summary: List events
      parameters:
        - $ref: "#/components/parameters/TenantID"
        - {name: type, in: query, schema: {$ref: "#/components/schemas/EventType"}}
        - {name: object_id, in: query, schema: {$ref: "#/components/schemas/Name"}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of events, without their deliveries.
          content: {application/json: {schema: {$ref: "#/components/schemas/EventPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/events/batch:
    post:
      tags: [Events]
      operationId: publishBatch
      summary: Publish up to 1,000 events
      description: |
        Each event is accepted or refused by itself, and a tenant's events are accepted in the order given.
        Once one is refused with 429 or 503, so are that tenant's later ones.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}
      responses:
        "200":
          description: A result for each event, in order.
          content: {application/json: {schema: {$ref: "#/components/schemas/BatchResults"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/events/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Events]
      operationId: getEvent
      summary: Read an event
      parameters:
        - {name: tenant_id, in: query, required: true, schema: {$ref: "#/components/schemas/Name"}}
      responses:
        "200":
          description: The event, with its deliveries.
          content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-endpoints:
    post:
      tags: [Endpoints]
      operationId: createEndpoint
      summary: Register an endpoint
      description: A tenant can have 2,000.
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewEndpoint"}}}
      responses:
        "201":
          description: The endpoint, with its secret.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Location: {required: true, description: The endpoint's path., schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Endpoint"}}}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      tags: [Endpoints]
      operationId: listEndpoints
      summary: List endpoints
      parameters:
        - $ref: "#/components/parameters/TenantID"
        - {name: external_id, in: query, schema: {$ref: "#/components/schemas/Name"}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of endpoints.
          content: {application/json: {schema: {$ref: "#/components/schemas/EndpointPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-endpoints/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Endpoints]
      operationId: getEndpoint
      summary: Read an endpoint
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      tags: [Endpoints]
      operationId: changeEndpoint
      summary: Change an endpoint
      description: A field that is not named stays, and `null` restores a default. Open deliveries use the new URL.
      parameters:
        - name: If-Match
          in: header
          description: The config version that the change is based on, such as `"3"`. Any other answers 409.
          schema: {type: string}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/EndpointPatch"}}}
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [Endpoints]
      operationId: deleteEndpoint
      summary: Delete an endpoint
      responses:
        "204": {description: Its open deliveries are cancelled. Its history stays.}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-endpoints/{id}/rotate-secret:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      tags: [Endpoints]
      operationId: rotateSecret
      summary: Give an endpoint a new secret
      description: The answer has the secret. During the overlap, requests carry both signatures, the old one last.
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Rotation"}}}
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-endpoints/{id}/retire-secret:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      tags: [Endpoints]
      operationId: retireSecret
      summary: End a rotation's overlap early
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-endpoints/{id}/pause:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      tags: [Endpoints]
      operationId: pauseEndpoint
      summary: Pause an endpoint
      description: Deliveries are still scheduled. They wait, and can expire.
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-endpoints/{id}/resume:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      tags: [Endpoints]
      operationId: resumeEndpoint
      summary: End a pause, and close an open circuit
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-deliveries:
    get:
      tags: [Deliveries]
      operationId: listDeliveries
      summary: List deliveries
      parameters:
        - $ref: "#/components/parameters/TenantID"
        - {name: endpoint_id, in: query, schema: {type: string}}
        - {name: event_id, in: query, schema: {$ref: "#/components/schemas/Name"}}
        - {name: event_type, in: query, schema: {$ref: "#/components/schemas/EventType"}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/DeliveryStatus"}}
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of deliveries, without their attempts.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeliveryPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-deliveries/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Deliveries]
      operationId: getDelivery
      summary: Read a delivery
      responses:
        "200":
          description: The delivery, with its attempts.
          content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/webhook-deliveries/{id}/replay:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      tags: [Deliveries]
      operationId: replayDelivery
      summary: Make one more attempt
      description: |
        The automatic schedule is neither restarted nor moved. A success ends it, and a failure never
        undoes an earlier success. Up to 16 replays can wait on one delivery.
      responses:
        "202":
          description: The delivery, as it stands before the attempt.
          content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tenants:
    get:
      tags: [Tenants]
      operationId: listTenants
      summary: List tenants
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of tenants.
          content: {application/json: {schema: {$ref: "#/components/schemas/TenantPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/tenants/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Tenants]
      operationId: getTenant
      summary: Read a tenant's settings
      responses:
        "200": {$ref: "#/components/responses/Tenant"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      tags: [Tenants]
      operationId: changeTenant
      summary: Change a tenant's settings
      description: A field that is not named stays, and `null` restores a default. A new tenant is created.
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TenantPatch"}}}
      responses:
        "200": {$ref: "#/components/responses/Tenant"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/api-keys:
    post:
      tags: [Keys]
      operationId: createAPIKey
      summary: Make an API key
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewAPIKey"}}}
      responses:
        "201":
          description: The key, with its text. Only a hash of that is kept.
          content: {application/json: {schema: {$ref: "#/components/schemas/APIKey"}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      tags: [Keys]
      operationId: listAPIKeys
      summary: List API keys
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of the keys that have not been revoked, without their text.
          content: {application/json: {schema: {$ref: "#/components/schemas/APIKeyPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/api-keys/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    delete:
      tags: [Keys]
      operationId: revokeAPIKey
      summary: Revoke an API key
      responses:
        "204": {description: "It stops working on this node at once, and on the others within seconds."}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/status:
    get:
      tags: [Store]
      operationId: getStatus
      summary: See the nodes, who owns what, and how far behind each partition is
      responses:
        "200":
          description: How the store stands.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/hold:
    post:
      tags: [Store]
      operationId: hold
      summary: Stop all sending
      description: Events are still accepted, and attempts in flight finish. A hold outlasts a restart.
      responses:
        "200":
          description: This node is on hold, and the others will be within seconds.
          content: {application/json: {schema: {$ref: "#/components/schemas/Hold"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/release:
    post:
      tags: [Store]
      operationId: release
      summary: End a hold
      responses:
        "200":
          description: Sending resumes.
          content: {application/json: {schema: {$ref: "#/components/schemas/Hold"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/log/export:
    post:
      tags: [Store]
      operationId: exportLog
      summary: Stream a backup of the store
      description: "`kurir log export` calls this, and checks the result."
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                since:
                  type: string
                  description: |
                    For an increment: the `store`, the `epoch` and each part's `until` in an earlier export's
                    manifest, joined by dots.
      responses:
        "200":
          description: The export, which ends with its checksum. A failure midway breaks the connection.
          content: {application/octet-stream: {}}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Problem"}

  /graphql:
    post:
      tags: [Server]
      operationId: graphQL
      summary: Run a GraphQL operation
      description: The same objects in camelCase, with Relay connections. Introspection gives the schema.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              properties:
                query: {type: string}
                operationName: {type: [string, "null"]}
                variables: {type: [object, "null"]}
      responses:
        "401": {$ref: "#/components/responses/Problem"}
        default:
          description: A GraphQL response, with `data`, `errors` or both.
          content: {"*/*": {}}

  /healthz:
    get:
      tags: [Server]
      operationId: getHealth
      summary: Whether the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}

  /readyz:
    get:
      tags: [Server]
      operationId: getReadiness
      summary: Whether publishing works
      security: []
      responses:
        "200":
          description: It does. Trouble with history shows in the body.
          content: {application/json: {schema: {$ref: "#/components/schemas/Readiness"}}}
        "503":
          description: It does not.
          content: {application/json: {schema: {$ref: "#/components/schemas/Readiness"}}}

  /openapi.yaml:
    get:
      tags: [Server]
      operationId: getOpenAPI
      summary: This document
      security: []
      responses:
        "200":
          description: The document.
          content: {application/yaml: {}}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: |
        The admin key, from `--admin-key` or the file `admin-key` in the data folder, or one from `POST /v1/api-keys`.
        With a tenant's key, `tenant_id` is implied, and another tenant's objects answer 404.

  parameters:
    ID: {name: id, in: path, required: true, schema: {type: string}}
    TenantID:
      {name: tenant_id, in: query, description: By default every tenant., schema: {$ref: "#/components/schemas/Name"}}
    Since:
      {name: since, in: query, description: Accepted at or after this time., schema: {$ref: "#/components/schemas/Time"}}
    Until:
      {name: until, in: query, description: Accepted before this time., schema: {$ref: "#/components/schemas/Time"}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    Cursor: {name: cursor, in: query, description: The `next_cursor` of the page before., schema: {type: string}}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: For 24 hours, the same request with the same key changes nothing, and returns the same secret.
      schema: {$ref: "#/components/schemas/Name"}

  headers:
    ETag: {required: true, description: "The config version in quotes, for `If-Match`.", schema: {type: string}}

  responses:
    Endpoint:
      description: The endpoint as it now stands.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
      content: {application/json: {schema: {$ref: "#/components/schemas/Endpoint"}}}
    Tenant:
      description: The tenant as it now stands.
      content: {application/json: {schema: {$ref: "#/components/schemas/Tenant"}}}
    NotFound:
      description: There is no such object, or retention has taken it.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Conflict:
      description: The request is valid, but not in the present state.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Problem:
      description: A refusal or a failure.
      headers:
        Retry-After: {description: "With 429 and 503, the seconds to wait.", schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Name:
      type: string
      description: Printable ASCII with no spaces. Case matters.
      pattern: ^[!-~]+$
      maxLength: 255
    OptionalName: {type: [string, "null"], pattern: "^[!-~]+$", maxLength: 255}
    Time: {type: string, format: date-time}
    OptionalTime: {type: [string, "null"], format: date-time}
    NextCursor: {type: [string, "null"], description: Null on the last page.}

    Problem:
      type: object
      description: An error, as RFC 9457 has it.
      required: [type, title, status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: "The cause and the way out, for people."}
        field: {type: string, description: "The field, parameter or header at fault, if one is."}
        retry_after: {type: integer, minimum: 1, description: "With 429 and 503, the seconds to wait."}
        code:
          type: string
          description: |
            Stable, for programs.

            | status | code | cause |
            |---|---|---|
            | 400 | `malformed_json` | the body is not one JSON value in UTF-8 |
            | 401 | `unauthenticated` | no key, or an unknown one |
            | 403 | `forbidden` | the key's role may not do this |
            | 404 | `not_found` | no such object or route |
            | 405 | `method_not_allowed` | `Allow` lists the route's methods |
            | 409 | `event_conflict` | the event's ID was used with another type or other data |
            | 409 | `external_id_taken` | another endpoint of the tenant has it |
            | 409 | `idempotency_conflict` | the `Idempotency-Key` came with another request |
            | 409 | `version_conflict` | `If-Match` is not the config version |
            | 409 | `too_many_endpoints` | the tenant has 2,000 |
            | 409 | `endpoint_inactive` | a replay's endpoint is paused or deleted |
            | 409 | `replay_window_closed` | the event is past retention |
            | 409 | `export_mismatch` | the earlier export is of another store or epoch |
            | 409 | `export_too_old` | retention has cut the log past the earlier export |
            | 413 | `too_large` | a body, a batch or an event's data is past its limit |
            | 422 | `invalid` | a value breaks its rule |
            | 422 | `unknown_field`, `unknown_parameter` | the request takes no such name |
            | 422 | `destination_refused` | Kurir may not send to the URL |
            | 429 | `rate_limited` | the tenant is past its `publish_rate` |
            | 429 | `too_many_replays` | 16 replays of the delivery are waiting |
            | 429, 503 | `overloaded` | too much work is waiting: the tenant's (429), or everyone's (503) |
            | 500 | `internal` | Kurir's log has the cause |
            | 503 | `log_unavailable` | the write may or may not have been kept; repeat it with the same ID or key |
            | 503 | `no_owner` | no node has the tenant's partition just now; nothing was done |
            | 503 | `owner_lost` | the node that had it was lost; repeat the request with the same ID or key |
            | 503 | `upgrade_in_progress` | the node that has it runs a version that cannot do this; nothing was done |
            | 503 | `history_unavailable` | ClickHouse is down or behind; publishing and delivery go on |
            | 503 | `unavailable` | the URL's host could not be looked up just now |
          enum:
            [malformed_json, unauthenticated, forbidden, not_found, method_not_allowed, event_conflict,
             external_id_taken, idempotency_conflict, version_conflict, too_many_endpoints, endpoint_inactive,
             replay_window_closed, export_mismatch, export_too_old,
             too_large, invalid, unknown_field, unknown_parameter, destination_refused,
             rate_limited, too_many_replays, overloaded, internal, log_unavailable, no_owner, owner_lost,
             upgrade_in_progress, history_unavailable, unavailable]

    EventType:
      type: string
      pattern: ^[A-Za-z0-9_:/-]+(\.[A-Za-z0-9_:/-]+)*$
      maxLength: 255
      examples: [invoice.paid]
    Data:
      type: [object, array, string, number, boolean, "null"]
      description: Any JSON value, of at most 512 KiB and nested at most 256 deep. Its bytes are never changed.
    NewEvent:
      type: object
      additionalProperties: false
      required: [tenant_id, type, data]
      properties:
        tenant_id: {$ref: "#/components/schemas/Name"}
        id: {$ref: "#/components/schemas/Name", description: Unique in the tenant for as long as retention. Minted if absent.}
        type: {$ref: "#/components/schemas/EventType"}
        data: {$ref: "#/components/schemas/Data"}
        occurred_at: {$ref: "#/components/schemas/Time", description: In the years 1900 to 2199. By default now.}
        schema_version: {$ref: "#/components/schemas/Name", default: "1"}
        object_id: {$ref: "#/components/schemas/Name"}
        object_version: {type: integer, format: int64}
        ordering_key: {$ref: "#/components/schemas/Name", description: For `ordered` endpoints. By default `object_id`.}
    Published:
      type: object
      required: [id, duplicate, deliveries]
      properties:
        id: {$ref: "#/components/schemas/Name"}
        duplicate: {type: boolean}
        deliveries: {type: array, items: {$ref: "#/components/schemas/Scheduled"}}
    Scheduled:
      type: object
      required: [id, endpoint_id]
      properties:
        id: {type: string, pattern: ^dlv_}
        endpoint_id: {type: string, pattern: ^ep_}
    Batch:
      type: object
      additionalProperties: false
      required: [events]
      properties:
        events: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/NewEvent"}}
    BatchResults:
      type: object
      required: [results]
      properties:
        results: {type: array, items: {$ref: "#/components/schemas/BatchResult"}}
    BatchResult:
      type: object
      description: What the event would have been answered alone. It has either `error` or the other three fields.
      required: [status]
      properties:
        status: {type: integer}
        id: {$ref: "#/components/schemas/Name"}
        duplicate: {type: boolean}
        deliveries: {type: array, items: {$ref: "#/components/schemas/Scheduled"}}
        error: {$ref: "#/components/schemas/Problem"}
    Event:
      type: object
      required:
        [id, tenant_id, type, schema_version, object_id, object_version, ordering_key, occurred_at, accepted_at,
         payload_hash, data]
      properties:
        id: {$ref: "#/components/schemas/Name"}
        tenant_id: {$ref: "#/components/schemas/Name"}
        type: {$ref: "#/components/schemas/EventType"}
        schema_version: {$ref: "#/components/schemas/Name"}
        object_id: {$ref: "#/components/schemas/OptionalName"}
        object_version: {type: [integer, "null"], format: int64}
        ordering_key: {$ref: "#/components/schemas/OptionalName"}
        occurred_at: {$ref: "#/components/schemas/Time"}
        accepted_at: {$ref: "#/components/schemas/Time"}
        payload_hash: {type: string, description: SHA-256 of `data`.}
        data: {$ref: "#/components/schemas/Data"}
        deliveries: {type: array, description: Not in a list., items: {$ref: "#/components/schemas/Delivery"}}
    EventPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next_cursor: {$ref: "#/components/schemas/NextCursor"}

    URL:
      type: string
      maxLength: 2048
      description: |
        Public HTTPS on port 443 or 8443, with no credentials; `--egress-allow` and `--egress-ports` permit more.
        The path and query are sent as they are given.
    Subscription:
      type: array
      description: Exact types, `prefix.*` for any depth below a prefix, or `*`.
      minItems: 1
      maxItems: 1000
      items: {type: string}
    Description: {type: [string, "null"], maxLength: 1024}
    MaxConcurrency: {type: [integer, "null"], description: Attempts in flight., minimum: 1, maximum: 500, default: 32}
    Rate: {type: [number, "null"], description: How many a second; null for no limit., minimum: 0.001, maximum: 1000000}
    RetryStatuses:
      type: [array, "null"]
      description: More 4xx codes to retry, beside 408 and 429. Never 410, which pauses the endpoint.
      items: {type: integer, minimum: 400, maximum: 499}
    Ordered:
      type: [boolean, "null"]
      description: For each ordering key, a delivery starts only after the one accepted before it has ended.
      default: false
    Secret:
      type: string
      description: "`whsec_` and the key in base64; without that prefix, the text is the key. Minted if absent."
    NewEndpoint:
      type: object
      additionalProperties: false
      required: [tenant_id, url, event_types]
      properties:
        tenant_id: {$ref: "#/components/schemas/Name"}
        url: {$ref: "#/components/schemas/URL"}
        event_types: {$ref: "#/components/schemas/Subscription"}
        secret: {$ref: "#/components/schemas/Secret"}
        external_id: {$ref: "#/components/schemas/OptionalName", description: Your own name for it; unique in the tenant.}
        description: {$ref: "#/components/schemas/Description"}
        max_concurrency: {$ref: "#/components/schemas/MaxConcurrency"}
        rate_limit: {$ref: "#/components/schemas/Rate", description: "Attempts a second, retries and replays included."}
        retry_statuses: {$ref: "#/components/schemas/RetryStatuses"}
        ordered: {$ref: "#/components/schemas/Ordered"}
    EndpointPatch:
      type: object
      additionalProperties: false
      properties:
        url: {$ref: "#/components/schemas/URL"}
        event_types: {$ref: "#/components/schemas/Subscription"}
        external_id: {$ref: "#/components/schemas/OptionalName"}
        description: {$ref: "#/components/schemas/Description"}
        max_concurrency: {$ref: "#/components/schemas/MaxConcurrency"}
        rate_limit: {$ref: "#/components/schemas/Rate"}
        retry_statuses: {$ref: "#/components/schemas/RetryStatuses"}
        ordered: {$ref: "#/components/schemas/Ordered"}
    Rotation:
      type: object
      additionalProperties: false
      properties:
        overlap_seconds:
          {type: integer, description: How long the old secret signs too., minimum: 0, maximum: 604800, default: 86400}
        secret: {$ref: "#/components/schemas/Secret"}
    Endpoint:
      type: object
      required:
        [id, tenant_id, url, event_types, external_id, description, max_concurrency, rate_limit, retry_statuses,
         ordered, config_version, secret_version, previous_secret_version, previous_secret_expires_at, status,
         pause_reason, circuit, held_until, failing_since, created_at, updated_at]
      properties:
        id: {type: string, pattern: ^ep_}
        tenant_id: {$ref: "#/components/schemas/Name"}
        url: {$ref: "#/components/schemas/URL"}
        event_types: {$ref: "#/components/schemas/Subscription"}
        external_id: {$ref: "#/components/schemas/OptionalName"}
        description: {type: string}
        max_concurrency: {type: integer}
        rate_limit: {$ref: "#/components/schemas/Rate"}
        retry_statuses: {type: array, items: {type: integer}}
        ordered: {type: boolean}
        config_version: {type: integer, minimum: 1, description: Rises with each change of config or secrets.}
        secret: {type: string, description: From creation and rotation only.}
        secret_version: {type: integer, minimum: 1}
        previous_secret_version: {type: [integer, "null"], description: During an overlap.}
        previous_secret_expires_at: {$ref: "#/components/schemas/OptionalTime"}
        status: {type: string, enum: [active, paused]}
        pause_reason:
          type: [string, "null"]
          description: "`gone` after a 410; `failing` after three days of nothing but failure."
          enum: [manual, failing, gone, null]
        circuit: {$ref: "#/components/schemas/Circuit"}
        held_until: {$ref: "#/components/schemas/OptionalTime", description: By the receiver's `Retry-After`.}
        failing_since: {$ref: "#/components/schemas/OptionalTime", description: The first failure since the last success.}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    Circuit:
      type: object
      description: An open circuit sends only probes, further and further apart.
      required: [state, opened_at, next_probe_at]
      properties:
        state: {type: string, enum: [closed, open]}
        opened_at: {$ref: "#/components/schemas/OptionalTime"}
        next_probe_at: {$ref: "#/components/schemas/OptionalTime"}
    EndpointPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Endpoint"}}
        next_cursor: {$ref: "#/components/schemas/NextCursor"}

    DeliveryStatus:
      type: string
      description: "`pending` until an attempt has ended. The `failed` ones are the dead letters."
      enum: [pending, retrying, succeeded, cancelled, failed]
    Delivery:
      type: object
      required:
        [id, tenant_id, event_id, event_type, endpoint_id, endpoint_config_version, status, failure_reason,
         waiting_for, waiting_behind, attempt_count, next_attempt_at, expires_at, created_at]
      properties:
        id: {type: string, pattern: ^dlv_, description: The `webhook-id` of every attempt.}
        tenant_id: {$ref: "#/components/schemas/Name"}
        event_id: {$ref: "#/components/schemas/Name"}
        event_type: {$ref: "#/components/schemas/EventType"}
        endpoint_id: {type: string, pattern: ^ep_}
        endpoint_config_version: {type: integer, minimum: 1, description: When the event was accepted.}
        status: {$ref: "#/components/schemas/DeliveryStatus"}
        failure_reason: {type: [string, "null"], enum: [rejected, expired, exhausted, null]}
        waiting_for:
          type: [string, "null"]
          description: What an open delivery waits for, or an expired one waited for. Null while an attempt is in flight.
          enum: [backoff, limit, retry_after, circuit, pause, hold, order, null]
        waiting_behind: {type: [string, "null"], description: The delivery ahead of it under its ordering key.}
        attempt_count: {type: integer, minimum: 0}
        next_attempt_at: {$ref: "#/components/schemas/OptionalTime"}
        expires_at: {$ref: "#/components/schemas/Time"}
        created_at: {$ref: "#/components/schemas/Time"}
        attempts:
          type: array
          description: Those that have ended, oldest first. Only when one delivery is read.
          items: {$ref: "#/components/schemas/Attempt"}
    Attempt:
      type: object
      required:
        [id, attempt_number, manual, actor, endpoint_config_version, url, started_at, finished_at, http_status,
         latency_ms, error_class, error, response_digest, response_excerpt]
      properties:
        id: {type: string, pattern: ^att_}
        attempt_number: {type: integer, minimum: 1, description: The request's `webhook-attempt`.}
        manual: {type: boolean}
        actor: {type: [string, "null"], description: Who asked for the replay.}
        endpoint_config_version: {type: integer, minimum: 1}
        url: {type: string}
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/Time"}
        http_status: {type: [integer, "null"]}
        latency_ms: {type: integer, minimum: 0}
        error_class:
          type: [string, "null"]
          description: Null for a success. `interrupted` means that Kurir itself stopped, and costs no retry.
          enum: [http_retryable, http_permanent, redirect, timeout, connection, tls, dns, blocked, interrupted, null]
        error: {type: [string, "null"]}
        response_digest: {type: [string, "null"], description: "SHA-256 of the answer's first 64 KiB, in hex."}
        response_excerpt: {type: [string, "null"], description: The answer's first 1 KiB.}
    DeliveryPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
        next_cursor: {$ref: "#/components/schemas/NextCursor"}

    Weight:
      type: [integer, "null"]
      description: The tenant's share when tenants compete.
      minimum: 1
      maximum: 100
      default: 1
    MaxInFlight: {type: [integer, "null"], description: Attempts in flight; null for no limit., minimum: 1, maximum: 1000000}
    RetryDeadline:
      type: [integer, "null"]
      description: How long a new event is retried. It must be shorter than retention. Null for the server's.
      minimum: 1
      maximum: 259200
    TenantPatch:
      type: object
      additionalProperties: false
      properties:
        weight: {$ref: "#/components/schemas/Weight"}
        max_in_flight: {$ref: "#/components/schemas/MaxInFlight"}
        retry_budget: {$ref: "#/components/schemas/Rate", description: Retries a second.}
        retry_deadline_seconds: {$ref: "#/components/schemas/RetryDeadline"}
        publish_rate: {$ref: "#/components/schemas/Rate", description: "Events a second, in bursts of one second's worth."}
    Tenant:
      type: object
      required: [id, weight, max_in_flight, retry_budget, retry_deadline_seconds, publish_rate, created_at]
      properties:
        id: {$ref: "#/components/schemas/Name"}
        weight: {type: integer}
        max_in_flight: {$ref: "#/components/schemas/MaxInFlight"}
        retry_budget: {$ref: "#/components/schemas/Rate"}
        retry_deadline_seconds: {$ref: "#/components/schemas/RetryDeadline"}
        publish_rate: {$ref: "#/components/schemas/Rate"}
        created_at: {$ref: "#/components/schemas/Time"}
    TenantPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Tenant"}}
        next_cursor: {$ref: "#/components/schemas/NextCursor"}

    Role:
      type: string
      description: |
        `admin` may do everything; `publisher` only publishes; `viewer` only reads; `tenant` has one tenant's
        endpoints, history and replays.
      enum: [admin, publisher, viewer, tenant]
    NewAPIKey:
      type: object
      additionalProperties: false
      required: [role]
      properties:
        role: {$ref: "#/components/schemas/Role"}
        tenant_id: {$ref: "#/components/schemas/OptionalName", description: "For the role `tenant`, and no other."}
        description: {$ref: "#/components/schemas/Description"}
    APIKey:
      type: object
      required: [id, role, tenant_id, description, created_at]
      properties:
        id: {type: string, pattern: ^key_, description: The `actor` of what is done with it.}
        key: {type: string, description: From creation only.}
        role: {$ref: "#/components/schemas/Role"}
        tenant_id: {$ref: "#/components/schemas/OptionalName"}
        description: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    APIKeyPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/APIKey"}}
        next_cursor: {$ref: "#/components/schemas/NextCursor"}

    Status:
      type: object
      required: [store, held, nodes, partitions]
      properties:
        store: {type: string, description: The store's ID. A restore keeps it.}
        held: {type: boolean}
        nodes: {type: array, description: Those that are alive., items: {$ref: "#/components/schemas/Node"}}
        partitions: {type: array, items: {$ref: "#/components/schemas/Partition"}}
    Node:
      type: object
      required: [address, leaving, owns, follows]
      properties:
        address: {type: string}
        leaving: {type: boolean, description: It is handing its partitions over.}
        owns: {type: array, items: {type: integer}}
        follows: {type: array, description: The partitions that it could take over at once., items: {type: integer}}
    Partition:
      type: object
      description: The position and the two lags are null if no owner answered.
      required: [number, owner, standbys, position, dispatch_behind_ms, history_behind_records]
      properties:
        number: {type: integer}
        owner: {type: [string, "null"], description: A node's address.}
        standbys: {type: array, items: {type: string}}
        position: {type: [integer, "null"], format: int64, description: How many records it has ever had.}
        dispatch_behind_ms:
          type: [integer, "null"]
          format: int64
          description: How long the oldest delivery that only limits or a hold keep back has been due.
        history_behind_records: {type: [integer, "null"], format: int64}
    Hold:
      type: object
      required: [held]
      properties:
        held: {type: boolean}

    Health:
      type: object
      required: [alive]
      properties:
        alive: {type: boolean}
    Readiness:
      type: object
      required: [ready, publishing, history]
      properties:
        ready: {type: boolean}
        publishing: {type: string, description: "`ok`, or what is wrong."}
        history: {type: string, description: "`ok`, or what is wrong."}
