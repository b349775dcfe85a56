export interface InitFlags {
  config: string;
  force?: boolean;
  business?: string;
  businessTable?: string;
  warehouse?: string;
  warehouseTable?: string;
  rawTable?: string;
  brokers?: string;
  topic?: string;
  pipeline?: string;
  timezone?: string;
}
