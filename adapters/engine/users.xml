<!-- Kurir rewrites this file at every start. -->
<clickhouse>
    <profiles>
        <default>
            <!-- Shutdown waits for idle connections, which look up only this often (in seconds; 10 by default). -->
            <poll_interval>1</poll_interval>
        </default>
        <startup>
            <max_sessions_for_user>1</max_sessions_for_user>
        </startup>
        <analyst>
            <!-- Level 2 forbids writes, yet lets clients send the settings that they like to. -->
            <readonly>2</readonly>
            <allow_ddl>0</allow_ddl>
            <!-- 2 GiB groups tens of millions of keys, and leaves room for inserts. -->
            <max_memory_usage_for_user>2147483648</max_memory_usage_for_user>
            <constraints>
                <max_memory_usage_for_user><readonly/></max_memory_usage_for_user>
            </constraints>
        </analyst>
    </profiles>

    <users>
        <!-- The query that holds the engine open can only log in as default, with no
             password. It takes that user's one session, so nobody else can. -->
        <default>
            <password/>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>startup</profile>
            <grants><query>GRANT SYSTEM LISTEN ON *.*</query></grants>
        </default>

        <{{.Service.Name}}>
            <password_sha256_hex>{{.Service.PasswordHash}}</password_sha256_hex>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>default</profile>
            <grants><query>GRANT ALL ON *.*</query></grants>
        </{{.Service.Name}}>

        <{{.Analyst.Name}}>
            <password_sha256_hex>{{.Analyst.PasswordHash}}</password_sha256_hex>
            <networks><ip>127.0.0.1</ip></networks>
            <profile>analyst</profile>
            <grants><query>GRANT SELECT ON kurir.*</query></grants>
        </{{.Analyst.Name}}>
    </users>
</clickhouse>
