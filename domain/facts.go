package domain

// Fact is something that happened, as the log keeps it. Facts are passed as
// pointers and shared between goroutines, so none is changed once decided.
type Fact interface{ fact() }

// Position is a record's place in a stream, from zero. It survives export and import.
type Position uint64

// Recorded is a fact with the position of its record, which it may share with its neighbours.
type Recorded struct {
	Position Position
	Fact     Fact
}

// Commit is the facts of one append: all of them happened, or none did.
type Commit struct {
	Facts []Recorded // Never empty.
	Next  Position   // The position after its last record.
}

// PartitionClaimed makes a node the partition's writer. Being appended under an
// expected revision, it makes the former writer's next append fail.
type PartitionClaimed struct {
	Node string `cbor:"1,keyasint"`
	At   Time   `cbor:"2,keyasint"`
}

// RestatementBegan opens a restatement of every tenant and endpoint. Once
// that has ended, the stream may be cut just before this fact.
type RestatementBegan struct {
	At Time `cbor:"1,keyasint"` // Later than every acceptance before it, and earlier than every one after.
}

// RestatementEnded says that the restatement which began at From is whole.
type RestatementEnded struct {
	From Position `cbor:"1,keyasint"`
	At   Time     `cbor:"2,keyasint"` // When it began.
}

// TenantCreated says that a tenant was used for the first time.
type TenantCreated struct{ Tenant }

// TenantRestated repeats a tenant as it stands.
type TenantRestated struct{ Tenant }

// TenantChanged replaces a tenant's settings.
type TenantChanged struct {
	Tenant   TenantID       `cbor:"1,keyasint"`
	At       Time           `cbor:"2,keyasint"`
	Actor    string         `cbor:"3,keyasint"`
	Settings TenantSettings `cbor:"4,keyasint"`
}

// EventAccepted holds an event. Its DeliveryScheduled facts follow it directly, in the same commit.
type EventAccepted struct {
	Event
	ExpiresAt Time `cbor:"20,keyasint"` // The deadline of its deliveries.
}

func (*PartitionClaimed) fact() {}
func (*RestatementBegan) fact() {}
func (*RestatementEnded) fact() {}
func (*TenantCreated) fact()    {}
func (*TenantRestated) fact()   {}
func (*TenantChanged) fact()    {}
func (*EventAccepted) fact()    {}
