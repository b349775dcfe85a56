<clickhouse>
  <profiles>
    <default/>
    <read_only><readonly>1</readonly></read_only>
    <truncating>
      <max_rows_to_read>10</max_rows_to_read>
      <read_overflow_mode>break</read_overflow_mode>
    </truncating>
  </profiles>
  <users>
    <default>
      <password/>
      <networks><ip>127.0.0.1</ip></networks>
    </default>
    <!-- Holds the documented grants and no more. -->
    <recon>
      <password from_env="READER_PASSWORD"/>
      <profile>read_only</profile>
      <grants>
        <query>GRANT SELECT ON default.*</query>
        <query>GRANT SELECT ON system.part_log</query>
      </grants>
    </recon>
    <no_part_log>
      <password from_env="READER_PASSWORD"/>
      <profile>read_only</profile>
      <grants><query>GRANT SELECT ON default.*</query></grants>
    </no_part_log>
    <truncating>
      <password from_env="READER_PASSWORD"/>
      <profile>truncating</profile>
      <grants><query>GRANT SELECT ON default.*</query></grants>
    </truncating>
  </users>
</clickhouse>
