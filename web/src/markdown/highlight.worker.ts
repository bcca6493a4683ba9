import { highlight } from "./highlight";
import { serve } from "./offload";

serve(highlight);
